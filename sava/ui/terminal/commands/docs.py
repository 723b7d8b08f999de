"""Add, search and list the facility's documents, and test how well they answer."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, tell, texts


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    add = actions.add_parser("add", help="add files or folders, and wait until they are indexed")
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    add.add_argument("--base", default="files", help="the knowledge base to put them in")
    search = actions.add_parser("search", help="print the three best passages")
    search.add_argument("text", nargs="+", metavar="TEXT", help="- reads one text per line")
    evaluate = actions.add_parser("eval", help="run questions with known sources, and compare with the last run")
    evaluate.add_argument("file", type=Path, help="a CSV with the columns question, source and, if wanted, page")
    evaluate.add_argument("--compare", action="store_true", help="run with and without rewriting and reranking")
    for action in (search, evaluate):
        action.add_argument("--in", dest="within", metavar="NAME", help="only this knowledge base or document")
        action.add_argument("--rewrite", action=BooleanOptionalAction, help="have the language model reword questions")
        action.add_argument("--rerank", action=BooleanOptionalAction, help="have a second model reorder passages")
    actions.add_parser("list", help="list the documents and the feeds")
    actions.add_parser("remove", help="remove documents or folders").add_argument(
        "sources", nargs="+", metavar="SOURCE"
    )
    actions.add_parser("sync", help="look at the watched folders, Confluence and Jira now")
    actions.add_parser("gaps", help="list unanswered and badly rated questions")


def run(args: Namespace) -> int:
    client = Client()
    match args.action:
        case "add":
            from sava.ui.terminal.adding_documents import add

            return add(client, args)
        case "eval":
            from sava.ui.terminal.evaluation import evaluate

            evaluate(client, args)
        case "search":
            _search(client, args)
        case "remove":
            known = {one["source"] for one in client.call("GET", "/api/documents", limit=10**9)["documents"].values()}
            reply = client.tool("RemoveDocuments", sources=[_source(name, known) for name in args.sources])
            tell(args, reply["data"], reply["text"])
        case "sync" | "gaps":
            reply = client.tool("SyncDocuments" if args.action == "sync" else "DocumentGaps")
            tell(args, reply["data"], reply["text"])
            return any(feed["problem"] for feed in reply["data"].get("feeds", ()))
        case _:
            _list(client, args)
    return 0


def _source(name: str, known: set[str]) -> str:
    """As it is listed, or else a path from here."""
    is_listed = not name or any(f"{source}/".startswith(f"{name.rstrip('/')}/") for source in known)
    return name if is_listed else str(Path(name).resolve())


def _search(client: Client, args: Namespace) -> None:
    many, options = args.text == ["-"], {"within": args.within, "rewrite": args.rewrite, "rerank": args.rerank}
    args.json |= many
    for text in texts(args.text):
        try:
            reply = client.tool("FindPassages", question=text, **options)
        except Stop as refusal:
            if not many or type(refusal) is not Stop:
                raise
            reply = {"data": {"answerable": False, "passages": [], "error": str(refusal)}, "text": ""}
        tell(args, reply["data"], reply["text"])


def _list(client: Client, args: Namespace) -> None:
    summary = client.tool("ListDocuments")["text"]
    listing = client.call("GET", "/api/documents", limit=10**9)
    documents = sorted(listing["documents"].values(), key=lambda one: (one["base"], one["source"]))
    lines = [f"{one['base']}  {one['updated'][:10] or '-':10}  {one['source']}  {one['title']}" for one in documents]
    for feed in listing["feeds"]:
        lines.append(
            f"{feed['name']}, {feed['at'][:16]} UTC: {feed['problem']['en'] if feed['problem'] else 'in step'}"
        )
        lines += (f"  {source}: {problem['en']}" for source, problem in feed["unread"].items())
    tell(args, listing | {"documents": documents}, "\n".join((*lines, summary)))
