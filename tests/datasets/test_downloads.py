import gzip
import hashlib
import io
import re
import shutil
import ssl
import subprocess
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from mlviz import InputError
from mlviz.cli import main
from mlviz.datasets import DATASETS
from mlviz.datasets.large import DexterFull, Large, MnistFull, Newsgroups, NotDownloaded, Rcv1Binary
from mlviz.datasets.roles import split_rows
from mlviz.studies.population import training_rows
from tests.support.app_driver import free_port
from tests.support.publisher import publisher, svmlight_archive

DEXTER = {
    "dexter_train.data": b"1:2 7:1 \n2:5 \n1:1 20000:3 \n4:4 \n" * 2,
    "dexter_train.labels": b"1\n-1\n1\n-1\n" * 2,
    "dexter_valid.data": b"1:1 \n2:2 \n",
    "dexter_valid.labels": b"1\n-1\n",
}


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


IMAGES = np.random.default_rng(0).integers(256, size=(300, 28, 28), dtype=np.uint8)
LABELS = (np.arange(300) % 3).astype(np.uint8)
MNIST = {
    "train-images-idx3-ubyte.gz": idx(IMAGES[:270]),
    "train-labels-idx1-ubyte.gz": idx(LABELS[:270]),
    "t10k-images-idx3-ubyte.gz": idx(IMAGES[270:]),
    "t10k-labels-idx1-ubyte.gz": idx(LABELS[270:]),
}


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, body in members.items():
            file.writestr(name if name.endswith("valid.labels") else f"../DEXTER/{name}", body)
    return archive.getvalue()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MLVIZ_DATA_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(home, monkeypatch):
    """Publishes small files, whose checksums stand in for the real ones."""
    for source, bodies in ((DexterFull, DEXTER), (MnistFull, MNIST)):
        sums = {
            n: hashlib.sha256(bodies[n.split("/")[1]]).hexdigest() for n in source.files.checksums
        }
        monkeypatch.setattr(source, "files", replace(source.files, checksums=sums))
    with publisher() as server:
        server.files = {name: gzip.compress(body) for name, body in MNIST.items()}
        server.files |= {"dexter.zip": zipped(DEXTER), "rcv1_train.binary.bz2": svmlight_archive()}
        monkeypatch.setenv("MLVIZ_DATA_MIRROR", server.address)
        yield server


def files_in(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def test_nothing_is_fetched_unless_asked_for(server, home, capsys):
    for source in DATASETS.values():
        if issubclass(source, Large):
            with pytest.raises(NotDownloaded, match="by hand, put") as missing:
                source().load(0)
            assert str(home) in str(missing.value)
    assert main(["fit", "hdsl", "dexter-full"]) == 2 and main(["download"]) == 0
    assert "mlviz download dexter-full" in capsys.readouterr().err
    assert server.asked == [] and not home.exists()


def test_an_archive_is_unpacked_by_base_name_and_fetched_once(server, home):
    assert main(["download", "dexter-full"]) == main(["download", "dexter-full"]) == 0
    assert server.asked == ["dexter.zip"]
    assert files_in(home.parent) == [f"cache/dexter/{name}" for name in DEXTER]
    data = DexterFull().load(0)
    assert data.X.shape == (10, 20_000) and data.X[2, 19_999] == 3 and not data.notes
    assert sorted(split_rows(data.y, 0, data.first_test_row)[2]) == [8, 9]


def test_several_files_report_one_rising_progress(server, home):
    seen = []
    MnistFull().download(lambda done, total: seen.append((done, total)))
    done = [count for count, _ in seen]
    assert done == sorted(done) and done[-1] == sum(len(server.files[name]) for name in MNIST)
    dataset, train, held = training_rows("mnist-full")
    np.testing.assert_array_equal(dataset.X, IMAGES.reshape(300, -1))
    assert sorted(train) == list(range(270)) and sorted(held) == list(range(270, 300))


LAST = "t10k-labels-idx1-ubyte.gz"


@pytest.mark.parametrize(
    ("source", "name", "body", "message"),
    [
        (MnistFull, LAST, None, "answered with 404"),
        (MnistFull, LAST, "cut", "was interrupted"),
        (MnistFull, LAST, gzip.compress(idx(LABELS[:30] + 1)), "fails its checksum"),
        (MnistFull, LAST, gzip.compress(MNIST[LAST])[:-9], "is damaged"),
        (DexterFull, "dexter.zip", b"<html>Sign in</html>", "not a whole archive"),
        (
            DexterFull,
            "dexter.zip",
            zipped({"dexter_train.data": b""}),
            "has no dexter_train.labels",
        ),
        (Rcv1Binary, "rcv1_train.binary.bz2", b"<html>Sign in</html>", "not an svmlight file"),
        (Newsgroups, "20news-bydate.tar.gz", b"something else", "fails its checksum"),
    ],
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(
    server, home, source, name, body, message
):
    if body == "cut":
        server.cut.add(name)
    elif body is None:
        del server.files[name]
    else:
        server.files[name] = body
    with pytest.raises(InputError, match=f"{message}.*Nothing was kept.*by hand, put") as failure:
        source().download(lambda done, total: None)
    assert str(home) in str(failure.value) and files_in(home) == []


def test_offline_cancelled_and_unwritable(server, home, monkeypatch, capsys):
    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        MnistFull().download(cancel)
    monkeypatch.setenv("MLVIZ_DATA_MIRROR", f"http://127.0.0.1:{free_port()}")
    assert main(["download", "rcv1-2"]) == 2 and "offline" in capsys.readouterr().err
    assert main(["download", "reuters"]) == 2 and "no address" in capsys.readouterr().err
    assert files_in(home) == []
    (home / "file").touch()
    monkeypatch.setenv("MLVIZ_DATA_HOME", str(home / "file" / "below"))
    assert main(["download", "rcv1-2"]) == 2 and "Cannot write" in capsys.readouterr().err


@pytest.mark.skipif(shutil.which("openssl") is None, reason="openssl is not installed")
def test_an_untrusted_certificate_is_named_and_the_advice_works(home, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with publisher(tls) as server:
        server.files["rcv1_train.binary.bz2"] = svmlight_archive()
        monkeypatch.setenv("MLVIZ_DATA_MIRROR", server.address)
        assert re.search("not trusted: self.signed.*REQUESTS_CA_BUNDLE", failure())
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
        assert re.search("certificate bundle.*absent.pem", failure())
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert main(["download", "rcv1-2"]) == 0


def failure():
    with pytest.raises(InputError) as caught:
        Rcv1Binary().download(lambda done, total: None)
    assert "offline" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_is_named_as_the_cause_without_its_password(server, monkeypatch, scheme):
    monkeypatch.setenv("MLVIZ_DATA_MIRROR", f"{scheme}://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.refusal = 407
    for port, cause in (server.server_port, "wants a user name"), (free_port(), "does not answer"):
        monkeypatch.setenv(f"{scheme}_proxy", f"http://ana:hunter2@127.0.0.1:{port}")
        assert f"The proxy {cause}" in (message := failure()) and "hunter2" not in message


def test_a_server_that_speaks_no_tls_is_not_called_offline(server, monkeypatch):
    monkeypatch.setenv("MLVIZ_DATA_MIRROR", server.address.replace("http", "https"))
    assert "No secure (TLS) connection" in failure()


def test_files_put_by_hand_may_be_unpacked_and_a_changed_one_is_named(server, home):
    (home / "mnist").mkdir(parents=True)
    for name, body in (MNIST | {LAST: idx(LABELS[270:][::-1])}).items():
        (home / "mnist" / name.removesuffix(".gz")).write_bytes(body)
    assert "'t10k-labels-idx1-ubyte'" in MnistFull().load(0).notes[0]
    assert main(["download", "mnist-full"]) == 0 and not MnistFull().load(0).notes


def test_a_failed_installation_is_rolled_back(server, home):
    (home / "dexter" / "dexter_valid.data").mkdir(parents=True)
    assert main(["download", "dexter-full"]) == 2 and files_in(home) == []


def test_a_damaged_or_short_file_in_the_cache_is_named(server, home, capsys):
    assert main(["download", "rcv1-2"]) == 0
    assert "has 60 rows, not 20,242" in Rcv1Binary().load(0).notes[0]
    (home / "Reuters21578.mat").write_bytes(b"MATLAB")
    assert main(["download", "reuters"]) == 2 and "is damaged" in capsys.readouterr().err
    (home / "rcv1_train.binary.bz2").write_bytes(b"1 1:1\n")
    with pytest.raises(InputError, match=r"too few rows.*fetches it again"):
        Rcv1Binary().load(0)


def test_newsgroups_get_their_words_from_training_posts_without_headers(home):
    home.mkdir()
    with tarfile.open(home / "20news-bydate.tar.gz", "w:gz") as archive:
        for role, extra in (("train", ""), ("test", "unseen")):
            for number in range(8):
                group, word = (("sci.space", "orbit"), ("rec.autos", "engine"))[number % 2]
                body = f"Newsgroups: {group}\n\n{word} {word} {extra}".encode()
                member = tarfile.TarInfo(f"20news-bydate-{role}/{group}/{number}")
                member.size = len(body)
                archive.addfile(member, io.BytesIO(body))
    data = Newsgroups().load(0)
    assert (data.feature_names, data.first_test_row) == (["engine", "orbit"], 8)
    assert data.X.toarray()[-1].tolist() == [2, 0] and data.class_names[data.y[-1]] == "rec.autos"
