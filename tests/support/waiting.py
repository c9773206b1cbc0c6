import time


def wait_for(condition, what="the condition", timeout=45):
    """Poll until `condition()` is truthy, and return that value. `what` may be a function."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(0.02)
    return value
