import pytest

from tests.support.people import add_person


def upload(client, content, name, media_type):
    return client.post("/api/files", params={"name": name}, content=content, headers={"Content-Type": media_type})


def download(client, file):
    return client.get(f"/api/files/{file['sha256']}", params={"name": file["name"], "media_type": file["media_type"]})


def test_a_picture_comes_back_as_one(shared):
    file = upload(shared.http, b"\x89PNG", "C:\\фото\\экран.png", "application/octet-stream").json()
    got = download(shared.http, file)
    assert (file["name"], got.content, got.headers["content-type"]) == ("экран.png", b"\x89PNG", "image/png")


@pytest.mark.parametrize("media_type", ["text/html", "image/svg+xml", "application/xhtml+xml", "text/javascript"])
def test_what_could_run_is_only_a_download(shared, media_type):
    got = download(shared.http, upload(shared.http, b"<script>1</script>", 'a"\r\nb.html', media_type).json())
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-disposition"] == "attachment; filename*=UTF-8''a%22%0D%0Ab.html"
    assert got.headers["x-content-type-options"] == "nosniff"


def test_the_knowledge_role_opens_its_own_files_and_not_the_control_rooms(shared):
    student = add_person(shared, "student", "knowledge")
    own = upload(student, b"a question", "q.txt", "text/plain").json()
    other = upload(shared.http, b"the orbit", "orbit.txt", "text/plain").json()
    student.post("/api/ask", json={"text": "help", "files": [other]})
    assert download(student, own).content == b"a question"
    assert download(student, other).status_code == 404


def test_sizes_are_limited(shared):
    assert upload(shared.http, b"", "empty", "text/plain").status_code == 400
    assert upload(shared.http, b"x" * (20 * 2**20 + 1), "large", "text/plain").status_code == 413
