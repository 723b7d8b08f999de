"""Embedding once, resuming, and doing without a model."""

import shutil

import psutil

from sava.infra.processes import free_port
from tests.support.documents import KEYWORDS_ONLY, Embeddings, search, serving, texts_found, write
from tests.support.installation import Installation, eventually
from tests.support.weaviate import Weaviate

FILES = {"a.txt": "Apples ripen slowly.", "b.txt": "Bananas travel far.", "c.txt": "Cherries spoil quickly."}


def real_machine(tmp_path, settings):
    return Installation(tmp_path / "home", "--epics", f"127.0.0.1:{free_port()}", settings=settings)


def test_indexing_resumes_and_embeds_each_text_once(tmp_path):
    folder = write(tmp_path / "fruit", FILES)
    with serving(endpoint := Embeddings()) as url:
        sava = real_machine(tmp_path, f'[embeddings]\nurl = "{url}/v1"\nmodel = "one"')
        with sava.running():
            assert "no documents yet" in sava.ask("how do apples ripen?")["text"]
            endpoint.fails_at = "Cherries"
            assert "HTTP 500" in sava.run("docs", "add", folder).stdout
            assert "Cherries" in texts_found(sava, "cherries")
        endpoint.fails_at = None
        with sava.running():
            eventually(lambda: FILES["c.txt"] in endpoint.texts)
            sava.run("docs", "add", write(folder, {"a.txt": "Apricots bruise easily."}))
        shutil.rmtree(sava.home / "data/index")
        with sava.running():
            found = search(sava, "do bananas travel?")
            assert (found["method"], found["answerable"], found["indexing"]) == ("hybrid", True, False)
        assert [endpoint.texts.count(text) for text in (*FILES.values(), "Apricots bruise easily.")] == [1, 1, 1, 1]
        with real_machine(tmp_path, f'[embeddings]\nurl = "{url}/v1"\nmodel = "another"').running():
            eventually(lambda: endpoint.texts.count(FILES["b.txt"]) == 2)


def test_without_its_model_it_searches_by_keywords_and_says_so(tmp_path):
    settings = f'[embeddings]\nmodel = "{tmp_path / "no-model"}"'
    with Installation(tmp_path / "home", settings=settings).running() as sava:
        main = psutil.Process(sava.status["pids"]["sava"])
        assert not any("sava.infra.worker" in child.cmdline() for child in main.children())
        said = sava.ask("How do I measure the emittance?")["text"]
        assert "quadrupole scan" in said and "keywords only" in said
        assert not sava.ask("How do I order liquid helium?")["sources"]
        assert "Can't get the model" in sava.run("docs", "add", write(tmp_path / "fruit", FILES)).stdout
        workers = [child for child in main.children() if "sava.infra.worker" in child.cmdline()]
        assert workers and all(worker.nice() > main.nice() or main.nice() == 19 for worker in workers)
        for worker in workers:
            worker.kill()
        eventually(lambda: not any(worker.is_running() for worker in workers))
        assert "Apples" in texts_found(sava, "apples")


def test_weaviates_rejection_is_reported_and_retried(tmp_path):
    folder = write(tmp_path / "fruit", FILES)
    with Weaviate().running() as server, real_machine(tmp_path, server.settings() + KEYWORDS_ONLY).running() as sava:
        server.rejects = "banana"
        assert "rejected" in sava.run("docs", "add", folder, status=1).stdout
        assert "rejected" in sava.run("doctor", status=1).stdout
        server.rejects = None
        sava.run("docs", "add", folder)
        assert texts_found(sava, "bananas") == FILES["b.txt"]
