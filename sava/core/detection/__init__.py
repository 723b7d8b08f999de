"""Finding anomalies in one channel's samples, live or archived. Every check sees only the past."""
