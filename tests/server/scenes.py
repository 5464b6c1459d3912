"""Files in which the review has something to correct."""

import av
import numpy as np
from pictures import couple, portrait, scenery

STEP = 8  # Pixels that the face in the clip moves in a frame.
SQUEEZED_FACE = (278, 63, 18, 113)


def with_a_missed_face():
    """The detector finds the face on the left, and not the one squeezed beside it."""
    picture = scenery(360, 288)
    picture.paste(portrait())
    picture.paste(portrait().resize((51, 288)), (262, 0))
    return picture


def moving(frame, picture=None):
    canvas = scenery(576, 288)
    canvas.paste(picture or couple(), (STEP * frame, 0))
    return canvas


def put_clip(path, pictures):
    with av.open(str(path), "w") as clip:
        stream = clip.add_stream("ffv1", 10, width=pictures[0].width, height=pictures[0].height)
        for frame in [*map(av.VideoFrame.from_image, pictures), None]:
            clip.mux(stream.encode(frame))


def clip_frames(path):
    with av.open(str(path)) as clip:
        return [np.array(frame.to_image()) for frame in clip.decode(video=0)]


def moved(box, frame):
    return (box[0] + STEP * frame, *box[1:])
