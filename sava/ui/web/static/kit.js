// Everything that a page needs. See docs/web.md.
export { api, attempt, press, say, tool, upload, useEvents, useLoad } from "./api.js";
export { Blocks, fileUrl, Loaded, Outcome, Sources, Table } from "./blocks.js";
export { Reply, suggest } from "./reply.js";
export { clock, day, figure, html, may, moment, now, state, t } from "./state.js";
export { useEffect, useMemo, useRef, useShared, useState } from "./state.js";
