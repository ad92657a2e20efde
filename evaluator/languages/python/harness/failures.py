"""Describes an exception by the frames in the exercise's own files. The tests' files are empty
by now, so the host adds their lines."""

_MOST_CHARACTERS = 20_000
_MOST_CAUSES = 3


def describe(error: BaseException, folder: str) -> str:
    parts = [_one(error, folder)]
    for _ in range(_MOST_CAUSES):
        cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if cause is None:
            break
        parts.append(f"While handling {_one(cause, folder)}")
        error = cause
    for inner in error.exceptions[:_MOST_CAUSES] if isinstance(error, BaseExceptionGroup) else ():
        parts.append(f"Which holds {_one(inner, folder)}")
    return "\n".join(parts)


def _one(error: BaseException, folder: str) -> str:
    # Imported late: they would add half to the time of a script that passes.
    import linecache
    import traceback

    text = "".join(traceback.format_exception_only(error)).rstrip()
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} … {text[-_MOST_CHARACTERS // 2 :]}"
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        path, function = frame.f_code.co_filename, frame.f_code.co_name
        if path.startswith(f"{folder}/"):
            source = linecache.getline(path, line or 0).strip()[:200]
            place = f"  at {path.removeprefix(folder)[1:]}:{line} in {function}"
            frames.append(f"{place}: {source}" if source else place)
    return "\n".join([text, *reversed(frames)])
