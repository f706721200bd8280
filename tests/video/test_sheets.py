from fractions import Fraction

import numpy as np
import pytest
from support.vectors import vectors
from support.videos import frame_number, numbered

from worldgauge.video.images import read_image
from worldgauge.video.sampling import At, Every
from worldgauge.video.sheets import ContactSheets, Grid, LabelledPanels, OnTheClock, labelled
from worldgauge.video.source import ArrayVideo, VideoInfo

STREAMS = {"primary": (10, Grid((384, 216), 5, 5)), "detail": (0.5, Grid((800, 450), 2, 2))}


@vectors("playworld", "sampling")
def test_samples_show_the_frame_on_screen(vector):
    rate = Fraction(vector["input"]["fps"]).as_integer_ratio()
    info = VideoInfo(vector["input"]["frames"], rate, 64, 48)
    for name, (fps, _) in STREAMS.items():
        assert OnTheClock(fps).indices(info) == vector["expected"][name]["source_frames"]


@vectors("playworld", "sheet_layout")
def test_cells_are_letterboxed_row_by_row(vector):
    clip = vector["input"]
    white = np.full((clip["frames"], clip["height"], clip["width"], 3), 255, np.uint8)
    video = ArrayVideo.of(white, float(clip["fps"]))
    for name, (fps, grid) in STREAMS.items():
        expected = vector["expected"][name]
        sheets = ContactSheets(video, OnTheClock(fps), grid).compute(None).images
        lit = read_image(sheets[-1])[..., 1] > 127
        assert len(sheets) == len(expected["sheets"])
        assert list(lit.shape[::-1]) == expected["sheet_size"]
        width, height = grid.cell
        for left, top in expected["last_sheet_filled"]:
            cell = lit[top : top + height, left : left + width]
            rows, columns = np.flatnonzero(cell.any(axis=1)), np.flatnonzero(cell.any(axis=0))
            box = [columns[0], rows[0], len(columns), len(rows)]
            assert box == pytest.approx(expected["content_box"], abs=2)
            cell[:] = False
        assert not lit.any()


def test_sheets_keep_the_frames_in_order():
    video = ArrayVideo.of(numbered(6), fps=2)
    sheets = ContactSheets(video, Every(), Grid((64, 48), 2, 2), quality=95).compute(None)
    first = read_image(sheets.images[0])
    cells = [first[y : y + 48, x : x + 64] for y in (0, 48) for x in (0, 64)]
    assert list(map(frame_number, cells)) == [0, 1, 2, 3]
    assert (sheets.indices, sheets.times) == ((0, 4), (0.0, 2.0))


def test_panels_stand_under_their_labels():
    video = ArrayVideo.of(numbered(40, 96, 64), fps=10)
    (jpeg,) = LabelledPanels(video, At((3, 35)), ("Before", "")).compute(None).images
    picture = read_image(jpeg)
    assert picture.shape == (360, 960, 3)
    assert [frame_number(picture[40:, x : x + 480]) for x in (0, 480)] == [3, 35]
    assert picture[:32, :480].max() > 200 > 30 > picture[:32, 480:].max()


def test_a_long_label_shrinks_to_fit():
    strip = labelled(np.zeros((10, 300, 3), np.uint8), "Player A, after looking back " * 2)[:40]
    columns = np.flatnonzero(strip.max(axis=(0, 2)) > 60)
    assert 250 < columns[-1] < 299
