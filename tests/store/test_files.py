from pathlib import Path

import pytest

import whyrec
from whyrec.errors import DamagedError
from whyrec.store import files
from whyrec.store.files import atomic_file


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


def test_a_folder_that_is_replaced_while_it_is_checked_is_not_damaged(tmp_path, monkeypatch):
    for name in ("run", "draft"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "history").write_text(name)
        files.seal(tmp_path / name)
    read_json = files.read_json

    def read_and_replace(path):
        content = read_json(path)
        if (tmp_path / "draft").exists():
            (tmp_path / "run").rename(tmp_path / "old")
            (tmp_path / "draft").rename(tmp_path / "run")
        return content

    monkeypatch.setattr(files, "read_json", read_and_replace)
    files.verify(tmp_path / "run")
    (tmp_path / "run" / "history").write_text("damaged")
    with pytest.raises(DamagedError, match="history is damaged"):
        files.verify(tmp_path / "run")
