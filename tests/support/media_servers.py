"""A real sound server and a live MJPEG stream, both private to one test and on this machine only."""

import base64
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from support.door import eventually


class Pulse:
    """What is played into it comes out of the default microphone, the door's own voice included."""

    def __init__(self, folder, monkeypatch):
        pytest.importorskip("pyaudio")
        if not shutil.which("pulseaudio"):
            pytest.skip("needs pulseaudio and libasound2-plugins")
        self.socket = folder / "pulse.sock"
        for name, value in {
            "HOME": folder,
            "XDG_RUNTIME_DIR": folder,
            "PULSE_SERVER": f"unix:{self.socket}",
            "PULSE_SOURCE": "room.monitor",
        }.items():
            monkeypatch.setenv(name, str(value))

    def __enter__(self):
        self.socket.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [
                *(
                    "pulseaudio",
                    "-n",
                    "--daemonize=no",
                    "--exit-idle-time=-1",
                    "--disable-shm",
                    "--use-pid-file=no",
                ),
                *("-L", f"module-native-protocol-unix socket={self.socket}"),
                *("-L", "module-null-sink sink_name=room rate=16000 channels=1 format=s16le norewinds=1"),
            ],
            stderr=subprocess.DEVNULL,
        )
        eventually(lambda: self.socket.exists() and "room" in self.list("sinks"))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def list(self, what):
        return subprocess.run(["pactl", "list", "short", what], capture_output=True, text=True).stdout

    def play(self, samples):
        command = ["pacat", "--format=float32le", "--rate=16000", "--channels=1", "--latency-msec=100"]
        subprocess.run(command, input=samples.astype("<f4").tobytes(), check=True)


class Mjpeg:
    """Serves `picture()` at 15 frames a second. While `frozen`, connections stay open and carry nothing.

    With a `login`, "user:password", it answers 401 to anyone else. `paths` are those that were asked for.
    """

    def __init__(self, picture, login=None):
        self.picture, self.frozen, self.closed, self.paths = picture, False, False, []
        stream = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                stream.paths.append(self.path)
                if (
                    login
                    and self.headers["Authorization"] != "Basic " + base64.b64encode(login.encode()).decode()
                ):
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                    self.end_headers()
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
                self.end_headers()
                while not stream.closed:
                    time.sleep(1 / 15 - time.monotonic() % (1 / 15))
                    if not stream.frozen:
                        jpeg = cv2.imencode(".jpg", stream.picture())[1].tobytes()
                        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(
                            jpeg
                        )
                        try:
                            self.wfile.write(head + jpeg + b"\r\n")
                        except OSError:
                            return

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/cam.mjpg"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self.server.shutdown()
        self.server.server_close()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def flash_and_beep(scheme, codec, folder):
    """The URL of a live H.264 stream that flashes and beeps at once, every second."""
    for program in ("ffmpeg", "mediamtx")[: 1 + (scheme == "rtsp")]:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    port, rate = _free_port(), 8000 if codec.startswith("pcm") else 48000
    url = f"{scheme}://127.0.0.1:{port}/cam"
    picture = "color=black:s=64x48:r=15,drawbox=c=white:t=fill:enable='lt(mod(t,1),0.3)'"
    sound = f"aevalsrc='0.5*sin(2000*PI*t)*lt(mod(t,1),0.3)':s={rate}:n={rate // 50}"
    command = ["ffmpeg", "-nostdin", "-re", "-f", "lavfi", "-i", f"{picture}[out0];{sound}[out1]"]
    command += ["-c:v", "libx264", "-tune", "zerolatency", "-g", "15", "-c:a", codec]
    with ExitStack() as stack:

        def start(*arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            stack.callback(stack.enter_context(subprocess.Popen(arguments, cwd=folder, **quiet)).kill)

        if scheme == "rtsp":
            others = "".join(f"{name}: no\n" for name in ("rtmp", "hls", "webrtc", "srt"))
            settings = f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{others}paths: {{cam: {{}}}}\n"
            (folder / "mediamtx.yml").write_text(settings)
            start("mediamtx", "mediamtx.yml")
            eventually(lambda: _listening(port))
            # FFmpeg would otherwise hold AAC frames back, to send several in a packet.
            start(*command, "-muxdelay", "0", "-f", "rtsp", "-rtsp_transport", "tcp", url)
        else:
            start(*command, "-f", "flv", "-listen", "1", url)
        yield url
