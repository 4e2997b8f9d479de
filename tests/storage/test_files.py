from pathlib import Path

import pytest

import whyrec
from whyrec.storage.files import atomic_file


def test_a_failed_report_leaves_the_earlier_one(tmp_path, monkeypatch):
    def fill_the_disk(path, text, *_):
        path.write_bytes(text[:100].encode())
        raise OSError(28, "No space left on device")

    earlier = whyrec.report(tmp_path / "report.html", photos="gallery").read_bytes()
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(whyrec.DataError, match="No space left"):
        whyrec.report(tmp_path / "report.html", photos="gallery")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_a_file_keeps_its_permissions_and_its_links(tmp_path):
    target, link = tmp_path / "lists.csv", tmp_path / "latest.csv"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with atomic_file(link) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert link.is_symlink() and target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o600
