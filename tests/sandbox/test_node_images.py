"""An image's archive is read as the files that a container of it would see."""

import tarfile

import pytest

from basalt.sandbox.errors import SandboxError
from basalt.sandbox.node.images import file, folder, from_archive
from rig.node.archives import docker_archive, link, oci_archive


@pytest.mark.parametrize("archive", [docker_archive, oci_archive])
def test_higher_layers_replace_and_delete_what_lower_ones_hold(archive, tmp_path):
    lower = [
        folder("./"),
        *(file(name, b"old") for name in ("./replaced", "deleted", "gone/a", "emptied/a", "lib/a", "kept/a")),
        link("twin", "./replaced", tarfile.LNKTYPE),
    ]
    upper = [
        *(file(name, b"") for name in (".wh.deleted", ".wh.gone", "emptied/.wh..wh..opq")),
        *(file(name, b"new") for name in ("replaced", "emptied/b", "kept/b", "../outside")),
        link("lib", "usr/lib"),
    ]
    image = from_archive("app:1", archive(tmp_path / "image.tar", [lower, upper], {"User": "7"}))

    assert image.config == {"User": "7"}
    assert sorted(
        (entry.name, content.read() if content else entry.linkname) for entry, content in image.files()
    ) == [
        ("emptied/b", b"new"),
        ("kept/a", b"old"),
        ("kept/b", b"new"),
        ("lib", "usr/lib"),
        ("outside", b"new"),
        ("replaced", b"new"),
        ("twin", b"old"),
    ]


def test_an_image_for_another_processor_is_refused(tmp_path):
    with pytest.raises(SandboxError, match="is for arm64, and the node runs only amd64"):
        from_archive("app:1", docker_archive(tmp_path / "image.tar", [], {}, "arm64"))


def test_a_file_that_is_no_archive_is_refused(tmp_path):
    (tmp_path / "notes").write_text("not an image")
    with pytest.raises(SandboxError, match="is not a Docker or OCI archive"):
        from_archive("app:1", tmp_path / "notes")
