import shutil
import socket
import subprocess
import threading
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.devices.address import stream_url
from doorward.devices.assembly import Devices
from doorward.devices.camera import UsbCamera, prepare
from doorward.devices.sensor_buffer import SensorBuffer
from doorward.devices.stream import StreamCamera
from doorward.errors import DeviceError, InputError
from doorward.settings import CameraSettings, Settings
from support.door import eventually
from support.media_servers import Mjpeg

pytestmark = pytest.mark.filterwarnings("error")  # a warning would reach the journal at each reconnection

GREY = np.full((48, 64), 99, np.uint8)
PASTED = ["zq#xj", "zq/xj", "zq?xj", "zq@xj", "zq xj", "zq%xj", "zq:xj+[", "zqéxj\\", "12#zq", "12/zq@xj#%41"]


def images(source):
    return StreamCamera(CameraSettings(source=source)).images()


def all_printed(error, capfd):
    return "".join([*traceback.format_exception(error), *capfd.readouterr()])


def test_a_frozen_stream_is_reported_without_its_password_and_picked_up_again(capfd):
    sensors = SensorBuffer()
    with Mjpeg(lambda: np.full((1080, 1920), 99, np.uint8)) as stream:
        source = stream.url.replace("//", "//door:hunter2@")
        with StreamCamera(CameraSettings(source=source)).running(sensors):
            assert eventually(lambda: sensors.take(1)[0]).grey.shape == (1080, 1920)
            stream.frozen = True
            eventually(lambda: "stopped sending" in sensors.problems().get("camera", ""))
            assert "hunter2" not in sensors.problems()["camera"] + capfd.readouterr().err
            stream.frozen = False
            eventually(lambda: "camera" not in sensors.problems())


@pytest.mark.parametrize("password", PASTED)
def test_a_password_works_pasted_or_escaped_and_a_wrong_one_is_named_but_not_shown(password, capfd):
    with Mjpeg(lambda: GREY, login=f"me@home:{password}") as stream:
        for typed in (password, quote(password, safe="")):
            source = stream.url.replace("http://", f" HTTP://me@home:{typed}@") + "\n"
            assert np.array_equal(next(images(source)), GREY)
        with pytest.raises(DeviceError, match="refused the user name or password") as refused:
            next(images(stream.url.replace("//", f"//door:{password}@")))
    printed = all_printed(refused.value, capfd)
    assert "zq" not in printed and "xj" not in printed


def test_a_password_in_the_query_arrives_whole():
    with Mjpeg(lambda: GREY) as stream:
        next(images(stream.url + "?user=me@home&password=zq#x j@x"))
    assert unquote(stream.paths[0]) == "/cam.mjpg?user=me@home&password=zq#x j@x"


@pytest.mark.parametrize("scheme", ["http", "https", "rtsp", "rtsps"])
def test_a_camera_that_is_off_is_reported_without_its_url(scheme, capfd):
    with socket.socket() as off:
        off.bind(("127.0.0.1", 0))
        source = f"{scheme}://door:zq#xj@127.0.0.1:{off.getsockname()[1]}/zq?password=xj"
        with pytest.raises(DeviceError, match="Connection refused") as refused:
            next(images(source))
    printed = all_printed(refused.value, capfd)
    assert "zq" not in printed and "xj" not in printed


@pytest.mark.parametrize(
    "source",
    [
        "rtsp:/door:zq@camera/1",
        "rtsp//door:zq@camera/1.mp4",
        "rtps://door:zq@camera/1",
        "door:zq@camera/1",
        "rtsp://door:zq",
        "rtsp://door:zq@camera:port/1",
        "camera/video.cgi?password=zq",
        "rtsp:door:zq",
        "door:" + 300 * "zq" + "@camera",
    ],
    ids=range(9),
)
def test_a_mistyped_url_is_refused_without_quoting_it(source, capfd):
    with pytest.raises(InputError, match="Write a URL like") as refused:
        Devices.of(Settings(), source)
    assert "zq" not in all_printed(refused.value, capfd)


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="%="), min_size=1),
    st.sampled_from(["192.0.2.7:554", "camera.example", "camera", "[2001:db8::7]:554"]),
    st.sampled_from(["", "/", "/stream1", "/cam/realmonitor?channel=1&user=me@home"]),
)
def test_any_pasted_password_is_kept_whole_and_apart_from_the_host(password, host, path):
    url = urlsplit(stream_url(f"rtsp://door:{password}@{host}{path}"))
    assert (url.username, unquote(url.password), url.netloc.rpartition("@")[2]) == ("door", password, host)


def test_a_limited_range_stream_is_stretched_to_full_range(tmp_path, serve):
    black_and_white = "color=black:64x48,drawbox=32:0:32:48:white:fill"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", black_and_white, "-t", "1", "-c:v", "libx264"]
    subprocess.run([*command, tmp_path / "camera.ts"], check=True)
    image = next(images(f"{serve}/camera.ts"))
    assert (image[24, 8], image[24, 56]) == (0, 255)
    with pytest.raises(DeviceError, match="no stream at the path"):
        next(images(f"{serve}/other.ts"))


@pytest.fixture
def serve(tmp_path):
    """The address of a server for the files in `tmp_path`."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_missing_device_says_what_to_check_and_opencv_says_nothing(tmp_path, capfd):
    with pytest.raises(DeviceError, match=r"can't open the camera .*camera\.source"):
        next(UsbCamera(CameraSettings(source=str(tmp_path / "video9"))).images())
    assert capfd.readouterr() == ("", "")


def test_rotation_is_clockwise():
    image = np.array([[1, 2], [3, 4]], np.uint8)
    assert prepare(image, CameraSettings(rotate=90)).tolist() == [[3, 1], [4, 2]]


def test_only_a_frame_beyond_1080p_is_shrunk():
    assert prepare(np.zeros((2160, 3840), np.uint8), CameraSettings()).shape == (1080, 1920)
