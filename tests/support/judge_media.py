"""Small encoded pictures and clips for questions to a judge."""

import io

import av
import numpy as np
import PIL.Image


def picture(colour="red", size=(64, 48), format="JPEG"):
    output = io.BytesIO()
    PIL.Image.new("RGB", size, colour).save(output, format)
    return output.getvalue()


def size_of(image):
    return PIL.Image.open(io.BytesIO(image)).size


def brightness(image):
    return float(np.asarray(PIL.Image.open(io.BytesIO(image)).convert("L")).mean())


def brightening_clip(frames=21, fps=10, size=(64, 48)):
    """An MP4 that goes evenly from black to a grey of 200."""
    output = io.BytesIO()
    with av.open(output, "w", "mp4") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast"})
        stream.width, stream.height = size
        for level in np.linspace(0, 200, frames):
            pixels = np.full((size[1], size[0], 3), level, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return output.getvalue()


def decode(clip):
    with av.open(io.BytesIO(clip)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
