"""Folders of images and texts, and their embedding by a model."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mlviz import InputError, load_run
from mlviz.cli import main
from mlviz.export.script import script
from mlviz.reading import Choices, read
from mlviz.reading.embed.models import MODELS
from mlviz.reading.embed.task import Embedding, Inputs, embed_now
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import final
from tests.reading.samples import assert_rows, dataset, labels, noted, problem

# An ONNX model of AveragePool and Flatten: each colour's mean in each quarter of 16 × 16 pixels.
QUARTERS = Path(__file__).parent / "quarters"
RGB = np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8)
PATHS = [f"{'cat' if i < 10 else 'dog'}/{i:02}.png" for i in range(20)]


@pytest.fixture
def pets(tmp_path):
    for path, pixels in zip(PATHS, RGB, strict=True):
        (file := tmp_path / "pets" / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(file)
    (tmp_path / "pets" / "README.txt").write_text("Pets.")
    (tmp_path / "pets" / "cat" / ".DS_Store").write_bytes(b"\0")
    return tmp_path / "pets"


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder.parent, folder.name)


@pytest.mark.parametrize("pack", [Path, zipped])
def test_images_in_class_folders(pets, pack):
    data = read(pack(pets))
    np.testing.assert_allclose(data.thumbnails, RGB @ [0.299, 0.587, 0.114], atol=0.51)
    assert_rows(data, data.thumbnails.reshape(20, -1))
    assert labels(data) == ["cat"] * 10 + ["dog"] * 10
    assert [path.removeprefix("pets/") for path in data.origin.ids[0][1]] == PATHS
    assert noted(data, "README.txt")


def test_images_of_any_size_depth_and_orientation(pets):
    left = np.tile(np.arange(200) < 100, (200, 1))
    Image.fromarray(np.where(left, 60000, 300).astype(np.uint16)).save(pets / PATHS[0])
    Image.new("RGBA", (90, 90)).save(pets / PATHS[1])
    (exif := Image.Exif())[0x0112] = 6  # to be turned clockwise
    Image.fromarray(left).convert("L").save(pets / PATHS[2], "JPEG", exif=exif)
    deep, clear, turned = (data := read(pets)).thumbnails[:3]
    assert data.X.shape == (20, 32 * 32)
    assert (deep[9, 9], deep[9, 55], clear.min()) == (255, 1, 255)
    assert turned[:25].min() > 240 and turned[40:].max() < 15


@pytest.mark.parametrize("cut", [0, 200])
def test_an_unreadable_image_is_named(pets, cut):
    (pets / PATHS[3]).write_bytes((pets / PATHS[3]).read_bytes()[:cut])
    with pytest.raises(InputError, match=r"'cat/03\.png' in pets is .*damaged"):
        read(pets)
    data = read(pets, Choices(gaps="drop", embed_model=str(QUARTERS)))
    assert len(data.X) == len(data.thumbnails) == 19


def test_loose_images_with_a_file_of_labels(pets, tmp_path):
    named = pd.DataFrame({"image": [f"{i:02}.png" for i in range(10)], "label": [*"aab" * 3, "b"]})
    named[::-1].to_csv(tmp_path / "labels.csv", index=False)
    assert labels(read(pets / "cat", labels=tmp_path / "labels.csv")) == named.label.tolist()


def test_texts_with_their_own_test_rows(tmp_path):
    texts = {
        f"{part}/{kind}/{i}.txt": f"Très {kind}, {part} {i}"
        for part in ("test", "train") for kind in ("bad", "good") for i in range(5)
    }  # fmt: skip
    for path, text in texts.items():
        (file := tmp_path / "reviews" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    data = read(zipped(tmp_path / "reviews"))
    assert data.texts == [*texts.values()]
    assert labels(data) == [path.split("/")[1] for path in texts]
    assert data.is_test.tolist() == [True] * 10 + [False] * 10


def test_images_are_embedded_as_the_models_folder_says(pets, tmp_path):
    command = ["fit", "nca", str(pets), "--embed-model", str(QUARTERS), "--set", "max_iter=2"]
    main([*command, "--out", str(path := tmp_path / "run.mlviz")])
    centre = (RGB[:, 8:24, 8:24] / 255 - [0.5, 0.4, 0.3]) / [0.2, 0.3, 0.4]
    Z = centre.reshape(20, 2, 8, 2, 8, 3).mean(axis=(2, 4)).transpose(0, 3, 1, 2).reshape(20, 12)
    saved = load_run(path)
    data = saved.experiment.dataset()
    np.testing.assert_allclose(data.X, Z / np.linalg.norm(Z, axis=1, keepdims=True), atol=1e-4)
    assert data.is_embedding and saved.settings["scaling"] == "unit"
    np.testing.assert_array_equal(data.thumbnails, read(pets).thumbnails)
    assert saved.experiment.own.choices.embed_model == "quarters"  # and not where it is


def test_a_script_embeds_the_folder_again(pets, monkeypatch):
    monkeypatch.chdir(pets.parent)
    model = shutil.copytree(QUARTERS, pets.parent / "model")
    upload = Upload.read(pets, Choices(embed_model=str(model)))
    prepared = PreparedExperiment(Experiment.on(upload, "euclidean"))
    step = final(prepared.learner.steps(**prepared.for_fit()))
    Path("again.py").write_bytes(script(prepared, step))
    np.testing.assert_array_equal(runpy.run_path("again.py")["data"].X, upload.dataset.X)


def test_texts_have_the_cosines_that_sentence_transformers_publishes():
    """The example of its quickstart. A long text in the batch pads them, and is itself cut."""
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    Z = embed_now(Inputs("text", [*texts, "word " * 5000, texts[0]]))
    np.testing.assert_allclose((Z @ Z.T)[[0, 0, 1], [1, 2, 2]], [0.6660, 0.1046, 0.1411], atol=1e-3)
    np.testing.assert_array_equal(Z[0], Z[4])


TICKETS = "text,stars,label\n" + "".join(
    f"My card number {i} has not come,{i % 4}.5,{'ab'[i % 2]}\n" for i in range(12)
)


def test_a_column_of_texts_is_embedded_alone():
    data = dataset(TICKETS, embed=True)
    assert data.is_embedding and data.X.shape == (12, 384)
    assert data.texts[3] == "My card number 3 has not come"
    assert "Line 14 of t.csv has no text" in problem(TICKETS + ",1.5,a\n", embed=True)


def test_nothing_is_fetched_unless_asked_for(monkeypatch):
    monkeypatch.setattr(type(MODELS["text"]), "find", lambda _: None)
    monkeypatch.delattr(type(MODELS["text"]), "fetch")
    assert not dataset(TICKETS).is_embedding
    with pytest.raises(InputError, match="mlviz download text-model"):
        Embedding(Inputs("text", ["a"])).advance()


def test_a_missing_model_or_extra_is_explained(tmp_path, monkeypatch):
    assert "must hold tokenizer.json" in problem(TICKETS, embed_model=str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("?")
    assert "is not an ONNX model" in problem(TICKETS, embed_model=str(tmp_path))
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert ".[embed]" in problem(TICKETS, embed=True)


def test_outer_folders_never_become_the_classes(pets, tmp_path):
    for outer in ("seg_train", "seg_test"):
        shutil.copytree(pets, tmp_path / "all" / outer)
    for path, pixels in zip(PATHS, RGB, strict=True):
        Image.fromarray(255 - pixels).save(tmp_path / "all" / "seg_test" / path)
    data = read(tmp_path / "all")
    assert list(data.class_names) == ["cat", "dog"] and data.is_test.sum() == 20
    for outer, year in (("seg_train", "2023"), ("seg_test", "2024")):
        (tmp_path / "all" / outer).rename(tmp_path / "all" / year)
    with pytest.raises(InputError, match="not clear which are the classes"):
        read(tmp_path / "all")


def test_a_zipped_table_is_not_taken_for_its_figures(pets, tmp_path):
    for name in ("a.png", "b.png"):
        shutil.copy(pets / PATHS[0], pets / "cat" / name)
    for path in PATHS:
        (pets / path).unlink()
    (pets / "data.csv").write_text("x,y\n1,a\n")
    with pytest.raises(InputError, match="one file"):
        read(zipped(pets))
