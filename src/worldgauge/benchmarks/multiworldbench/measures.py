"""Each metric from a case's videos: the signals that it awaits, handed to its arithmetic."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from worldgauge.benchmarks.multiworldbench import revisit, spatial, suites
from worldgauge.benchmarks.multiworldbench.case import MultiWorldCase
from worldgauge.benchmarks.multiworldbench.cross_view import cross_view_motion
from worldgauge.benchmarks.multiworldbench.judged import asking
from worldgauge.benchmarks.multiworldbench.navigation.scores import check_lengths, score_tracks
from worldgauge.benchmarks.multiworldbench.navigation.track import Track
from worldgauge.benchmarks.multiworldbench.results import Result
from worldgauge.benchmarks.multiworldbench.shared_world import score_checkpoints
from worldgauge.core.errors import InputFailure, ModelFailure, Unscored
from worldgauge.core.signals import both, gather, settle
from worldgauge.engine.metric import Score
from worldgauge.engine.setup import Setup
from worldgauge.perception.anchored.signals import (
    AnchoredPoses,
    BuildingAngles,
    BuildingAreas,
    BuildingViews,
    Survey,
)
from worldgauge.video.sampling import At, Every
from worldgauge.video.signals import Probe

Measure = Callable[[MultiWorldCase, Setup], Awaitable[Score]]

_LONGEST = 1.15
"""As a multiple of the suite's frames. A last chunk may run over; 24 fps may not pass for 20."""

_UNREGISTERED = "the building cannot be outlined, or registered with the recording, in any frame"


async def _navigation(metric: str, case: MultiWorldCase, setup: Setup) -> Score:
    recording, entry = case.recording, case.entry
    actions, scene = recording.actions, recording.block_map(entry.scene)
    check_lengths(entry, actions, recording.folder)

    async def track(role: str) -> tuple[Track, dict[str, bool]]:
        video, start, height = (
            case.videos[role],
            recording.stance(role),
            setup.settings.track_height,
        )
        tracked = AnchoredPoses(video, Every(), scene, start, case.framings[role], height)
        info, poses = await both(Probe(video), tracked)
        if len(poses) != len(actions[role]):
            raise InputFailure(
                f"{video.path} has {len(poses)} frames for {len(actions[role])} rows of actions; "
                "it needs one for each"
            )
        doubts = {
            "frame rate unlike the case's": abs(info.fps / entry.fps - 1) > 0.01,
            "taken for a centred crop: see --set crop": case.framings[role].is_guessed(info.size),
        }
        return Track.of(poses, np.ones(len(poses), bool), entry.fps), doubts

    tracks, doubts = zip(*await gather(map(track, suites.PLAYERS)), strict=True)
    by_role = dict(zip(suites.PLAYERS, tracks, strict=True))
    score = score_tracks(metric, entry, actions, by_role, setup.settings.pose_gap_seconds)
    flags = (flag for flag in doubts[0] if any(each[flag] for each in doubts))
    return replace(score, flags=(*score.flags, *flags))


async def _motion(case: MultiWorldCase, setup: Setup) -> Score:
    directions = await asking.directions(case, setup.judge())
    return cross_view_motion(case.entry, directions, setup.corrected)


async def _checkpoints(case: MultiWorldCase, setup: Setup) -> Score:
    return score_checkpoints(case, await asking.checkpoint_outputs(case, setup.judge()))


async def _measured_geometry(case: MultiWorldCase, setup: Setup) -> Result:
    frames, recording, survey = case.suite.checkpoints, case.recording, None
    views = [BuildingViews(case.videos[name], At(frames)) for name in ("alpha_gt", "alpha")]
    if recording.is_surveyed(frames[-1]):
        stances = tuple(recording.stance("alpha", frame) for frame in frames)
        scene = recording.block_map(case.entry.scene)
        survey = Survey(scene, stances, case.framings["alpha_gt"], case.framings["alpha"])
    (recorded, generated), angles = await both(
        gather(BuildingAreas(view, setup.backbone("building_masks")) for view in views),
        BuildingAngles(views[0], views[1], survey),
    )
    return spatial.summarise_geometry(recorded, generated, angles, survey is not None)


async def _spatial(case: MultiWorldCase, setup: Setup) -> Score:
    asked: list[Awaitable[Any]] = [
        asking.checkpoint_outputs(case, setup.judge()),
        _measured_geometry(case, setup),
    ]
    outputs, measured = await settle(asked)
    if isinstance(outputs, Unscored):
        raise outputs
    # A case that the judge fails scores 0 whether or not its geometry could be measured.
    if isinstance(measured, Unscored):
        return spatial.spatial_reasoning(outputs, spatial.Geometry(), measured, {})
    geometry = spatial.Geometry(
        projected_area_score_0_100=measured["projected_area_score_0_100"],
        camera_angle_score_0_100=measured["camera_angle_score_0_100"],
    )
    return spatial.spatial_reasoning(outputs, geometry, ModelFailure(_UNREGISTERED), measured)


async def _geometry(case: MultiWorldCase, setup: Setup) -> Score:
    measured = await _measured_geometry(case, setup)
    area, proxy = measured["projected_area_score_0_100"], measured["camera_angle_score_0_100"]
    if area is None or proxy is None:
        raise ModelFailure(_UNREGISTERED, {"measured": measured})
    true = measured["pnp_angle_score_0_100"]
    return spatial.geometry_score(area, proxy, true, {"measured": measured})


async def _style(case: MultiWorldCase, setup: Setup) -> Score:
    histograms = await gather(
        revisit.ColourHistogram(case.videos[role + source], At((frame,)))
        for source in ("_gt", "")
        for role, frame in case.entry.moments
    )
    return revisit.style([revisit.style_pair(histograms)])


async def _identity(case: MultiWorldCase, setup: Setup) -> Score:
    return revisit.identity([await asking.identity_output(case, setup.judge())])


async def _with_length_checked(measure: Measure, case: MultiWorldCase, setup: Setup) -> Score:
    """Checkpoints are frame numbers, so in a video of a higher rate they fall too early."""
    probes = settle(Probe(case.videos[role]) for role in suites.PLAYERS)
    score, infos = await both(measure(case, setup), probes)
    due = case.suite.frames
    if all(isinstance(info, Unscored) or info.frame_count <= _LONGEST * due for info in infos):
        return score
    flag = f"a video is well over the suite's {due} frames, so the wrong moments may be scored"
    return replace(score, flags=(*score.flags, flag))


_AT_CHECKPOINTS: dict[str, Measure] = {
    suites.MOTION: _motion,
    suites.SYNCHRONIZATION: _checkpoints,
    suites.PERSISTENCE: _checkpoints,
    suites.STRUCTURE: _checkpoints,
    suites.RACE: _checkpoints,
    suites.SPATIAL: _spatial,
    suites.GEOMETRY: _geometry,
    suites.STYLE: _style,
    suites.IDENTITY: _identity,
}
MEASURES: dict[str, Measure] = {
    **{name: partial(_navigation, name) for name in suites.SUITES["navigation"].metrics},
    **{name: partial(_with_length_checked, measure) for name, measure in _AT_CHECKPOINTS.items()},
}
