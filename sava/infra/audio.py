"""Reading and writing sound, with the FFmpeg libraries of the `voice` extra."""

import io
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from sava.core.speech import LONGEST_RECORDING_S
from sava.core.values import Refused

RATE_HZ = 16_000
# FFmpeg also reads playlists, which would have it open other files and addresses.
RECORDINGS_ONLY = {"format_whitelist": "ogg,matroska,webm,mov,mp4,wav,mp3,flac,aac", "protocol_whitelist": "none"}


def samples_of(recording: bytes) -> NDArray[np.float32]:
    """Mono, at `RATE_HZ`."""
    resampler, count = av.AudioResampler("flt", "mono", RATE_HZ), 0
    parts: list[Any] = [np.zeros(0, np.float32)]
    try:
        with av.open(io.BytesIO(recording), "r", container_options=RECORDINGS_ONLY) as container:
            for frame in container.decode(audio=0):
                frame.pts = None
                parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
                if (count := count + frame.samples) > LONGEST_RECORDING_S * frame.sample_rate:
                    raise Refused(
                        "too_long",
                        en=f"A recording may last up to {LONGEST_RECORDING_S} s.",
                        ru=f"Запись может длиться до {LONGEST_RECORDING_S} с.",
                    )
    except (av.FFmpegError, IndexError, ValueError):
        raise Refused(
            "not_audio",
            en="That is not a recording that I can read: send Ogg, WebM, MP4, MP3, FLAC or WAV.",
            ru="Не удалось прочитать запись: подходят Ogg, WebM, MP4, MP3, FLAC и WAV.",
        ) from None
    samples: NDArray[np.float32] = np.concatenate(parts)
    return samples


def as_opus(recording: bytes, container: str = "ogg") -> bytes:
    frame = av.AudioFrame.from_ndarray(samples_of(recording)[None], "flt", "mono")
    frame.sample_rate, packed = RATE_HZ, io.BytesIO()
    with av.open(packed, "w", container) as output:
        stream: Any = output.add_stream("libopus", RATE_HZ, layout="mono", bit_rate=24_000)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return packed.getvalue()
