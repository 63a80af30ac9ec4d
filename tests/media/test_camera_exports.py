"""What cameras and recorders export reads like its MP4 twin, with picture and sound in step."""

import subprocess
from shutil import which

import av
import numpy as np
import pytest

from doorward.media import files, video
from doorward.media.photo import read_image
from doorward.media.sound import RATE, read_sound
from support.twins import write_video
from support.visitors import check, doorward

pytestmark = pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg")

CLAP = 2.0
H264 = "-c:v libx264 -preset veryfast -g 10"
EXPORTS = {
    "mpeg1.mpg": "",
    "dvd.vob": "-c:v mpeg2video -bf 2 -c:a ac3",
    "mpeg2.ts": "",
    "running for hours.ts": f"{H264} -c:a aac -output_ts_offset 40000",
    "clock wraps.ts": f"{H264} -c:a aac -output_ts_offset 95441",
    "hevc.ts": "-c:v libx265 -preset ultrafast -x265-params log-level=0 -c:a aac",
    "00001.MTS": f"{H264} -c:a ac3 -f mpegts -mpegts_m2ts_mode 1",
    "old.flv": "-ar 44100",
    "live.flv": f"{H264} -c:a aac -output_ts_offset 5000",
    "alaw.flv": f"{H264} -c:a pcm_alaw -ar 8000",
    "recorder.wmv": "",
    "camcorder.mxf": "",
    "tape.dv": "-s 720x576 -pix_fmt yuv420p -ac 2",
}


def export(source, path, options=""):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), path], check=True)
    return path


@pytest.fixture(scope="module")
def clapper(tmp_path_factory):
    """Three seconds, in which the picture turns white just as a tone begins."""
    time = np.arange(3 * RATE) / RATE
    frames = [np.full((48, 64), 230 if n >= CLAP * 25 else 20, np.uint8) for n in range(75)]
    tone = 0.5 * np.sin(2 * np.pi * 440 * time) * (time >= CLAP)
    return write_video(tmp_path_factory.mktemp("clapper") / "twin.mp4", frames, tone, fps=25)


def flash(path):
    return next(time for time, grey in video.read_frames(path, 100) if grey.mean() > 128)


def tone(path):
    return np.argmax(np.abs(read_sound(path)) > 0.2) / RATE


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_like_its_mp4_twin(name, clapper, tmp_path):
    path = export(clapper, tmp_path / name, EXPORTS[name])
    assert files.within(tmp_path, files.VIDEO_ENDINGS) == [path]
    assert flash(path) == pytest.approx(tone(path), abs=0.045)
    assert tone(path) == pytest.approx(CLAP, abs=0.1)
    levels = [grey.mean() for _, grey in video.read_frames(path, 100)]
    assert len(levels) == pytest.approx(75, abs=2)
    assert (levels[5], levels[-1]) == pytest.approx((20, 230), abs=3)


@pytest.mark.parametrize("name", ["mpeg1.mpg", "mpeg2.ts", "running for hours.ts"])
def test_a_stream_cut_at_any_byte_stays_in_step(name, clapper, tmp_path):
    path = export(clapper, tmp_path / name, f"{EXPORTS[name]} -vf noise=alls=20:allf=t")
    content = path.read_bytes()
    path.write_bytes(content[len(content) // 5 + 1 : -len(content) // 20])
    assert flash(path) == pytest.approx(tone(path), abs=0.045)


def test_sound_that_the_network_lost_does_not_shift_what_follows(clapper, tmp_path):
    with av.open(str(clapper)) as whole, av.open(str(tmp_path / "lossy.flv"), "w") as lossy:
        copies = [lossy.add_stream_from_template(stream) for stream in whole.streams]
        for packet in whole.demux():
            if packet.size and not (
                packet.stream.type == "audio" and 0.5 < packet.pts * packet.time_base < 1.2
            ):
                packet.stream = copies[packet.stream.index]
                lossy.mux(packet)
    assert flash(tmp_path / "lossy.flv") == pytest.approx(tone(tmp_path / "lossy.flv"), abs=0.045)


def test_a_bare_stream_is_timed_by_its_frame_rate(clapper, tmp_path):
    path = export(clapper, tmp_path / "rpicam.h264", f"{H264} -r 30")
    assert flash(path) == pytest.approx(CLAP, abs=0.045)
    assert not video.has_sound(path)


@pytest.mark.parametrize("name", ["doorbell.mp4", "doorbell.ts"])
def test_1080p_is_not_shrunk(name, clapper, tmp_path):
    path = export(clapper, tmp_path / name, "-t 0.1 -vf scale=1920:1080,setsar=1 -preset ultrafast")
    assert next(video.read_frames(path))[1].shape == (1080, 1920)
    assert read_image(export(path, tmp_path / "still.jpg", "-frames:v 1")).shape == (1080, 1920)


def test_the_real_talker_is_judged_like_his_mp4_twin(samples, tmp_path):
    probe, *others = sorted((samples / "talking").glob("*.mpg"))
    assert doorward("enroll", "Talker", "--video", *others[:3]).exit_code == 0
    twin = export(probe, tmp_path / "twin.mp4", "-crf 12 -preset veryfast -b:a 192k")
    for (time, grey), (twin_time, twin_grey) in zip(*map(video.read_frames, (probe, twin)), strict=True):
        assert time == pytest.approx(twin_time, abs=0.005)
        assert np.abs(grey.astype(int) - twin_grey).mean() < 2
    sound = read_sound(probe)
    assert np.std(read_sound(twin)[: len(sound)] - sound) < 0.1 * sound.std()
    decision, twin_decision = check("--video", probe), check("--video", twin)
    assert decision["identity"] == twin_decision["identity"] == "Talker"
    assert decision["live"] == twin_decision["live"]
