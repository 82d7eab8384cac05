"""This module tells whether the process that left a trace is still running."""

# Linux gives its time of booting in whole seconds, and FAT gives a file's time in even ones.
_SLACK_SECONDS = 3


def is_running(pid: int, seen_at: float) -> bool:
    """Tell whether the process that had this number at the time `seen_at` still runs.

    Windows gives a number out again within seconds, and every system does after a restart.
    """
    import psutil

    try:
        process = psutil.Process(pid)
        is_same = process.create_time() <= seen_at + _SLACK_SECONDS
        return bool(is_same and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
