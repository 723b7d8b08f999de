"""A stand-in for Weaviate, over real HTTP and gRPC, with as much of its API as SAVA uses.

It keeps the traits that bite: a batch reports failures instead of raising, and a delete has a cap.
"""

import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import numpy as np
from google.protobuf.json_format import MessageToDict
from weaviate.proto.v1 import aggregate_pb2, base_pb2, batch_delete_pb2, batch_pb2, search_get_pb2, weaviate_pb2_grpc

MOST_DELETED = 7  # 10,000 on a real server
Filters = base_pb2.Filters


def _vector(vectors):
    return np.frombuffer(vectors[0].vector_bytes, np.float32) if vectors else None


class Weaviate(weaviate_pb2_grpc.WeaviateServicer):
    def __init__(self):
        self.schemas, self.objects, self.rejects = {}, {}, None

    def _tokens(self, collection, name, text):
        (kind,) = (p["tokenization"] for p in self.schemas[collection]["properties"] if p["name"] == name)
        return {"field": [text], "whitespace": text.split()}[kind]

    def _matching(self, request):
        objects, rule = sorted(self.objects[request.collection].items()), request.filters
        if not request.HasField("filters"):
            return objects
        assert rule.operator == Filters.OPERATOR_CONTAINS_ANY
        name, wanted = rule.target.property, set(rule.value_text_array.values)
        return [(id, one) for id, one in objects if wanted & set(self._tokens(request.collection, name, one[0][name]))]

    def BatchObjects(self, request, context):
        reply = batch_pb2.BatchObjectsReply()
        for index, one in enumerate(request.objects):
            properties = MessageToDict(one.properties.non_ref_properties)
            if self.rejects and self.rejects in properties.get("terms", ""):
                reply.errors.add(index=index, error="this object was rejected")
            else:
                self.objects[one.collection][one.uuid] = properties, _vector(one.vectors)
        return reply

    def BatchDelete(self, request, context):
        found = self._matching(request)[:MOST_DELETED]
        for id, _ in found:
            del self.objects[request.collection][id]
        return batch_delete_pb2.BatchDeleteReply(matches=len(found), successful=len(found))

    def Aggregate(self, request, context):
        return aggregate_pb2.AggregateReply(single_result={"objects_count": len(self._matching(request))})

    def Search(self, request, context):
        found = [(id, one) for id, one in self._matching(request) if id > request.after]
        if request.HasField("bm25_search"):
            words = set(request.bm25_search.query.split())
            scores = {id: len(words & set(one[0]["terms"].split())) for id, one in found}
            found = sorted((item for item in found if scores[item[0]]), key=lambda item: -scores[item[0]])
        elif request.HasField("near_vector"):
            asked = _vector(request.near_vector.vectors)
            found = sorted((item for item in found if item[1][1] is not None), key=lambda item: -item[1][1] @ asked)
        reply = search_get_pb2.SearchReply()
        for id, (properties, _) in found[: request.limit]:
            result = reply.results.add(metadata={"id": id, "id_as_bytes": uuid.UUID(id).bytes})
            for name in request.properties.non_ref_properties:
                kind = {"body": "blob_value", "embedded": "bool_value"}.get(name, "text_value")
                setattr(result.properties.non_ref_props.fields[name], kind, properties[name])
        return reply

    def settings(self):
        return f'[weaviate]\nurl = "{self.url}"\ngrpc_port = {self.grpc_port}\n'

    @contextmanager
    def running(self):
        weaviate = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                name = self.path.removeprefix("/v1/schema/")
                self.send({"version": "1.33.0"} if self.path == "/v1/meta" else weaviate.schemas.get(name))

            def do_POST(self):
                schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                weaviate.schemas[schema["class"]], weaviate.objects[schema["class"]] = schema, {}
                self.send(schema)

            def send(self, body):
                self.send_response(200 if body else 404)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *args):
                pass

        rpc = grpc.server(ThreadPoolExecutor(1))
        weaviate_pb2_grpc.add_WeaviateServicer_to_server(self, rpc)
        self.grpc_port = rpc.add_insecure_port("127.0.0.1:0")
        rpc.start()
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
                rpc.stop(0)
