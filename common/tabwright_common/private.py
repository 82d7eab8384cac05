"""These functions keep tabwright's own folders from the computer's other users.

Windows ignores a mode, and a new file takes the access list of its folder. Outside a user's
profile, that list usually lets every user read.
"""

import contextlib
import os
import sys
from pathlib import Path

_WRITTEN_BY_USER = {"config.toml"}


def make_home(home: Path) -> None:
    """Make the folder of the log and the caches. One that has other uses keeps its rights."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform == "win32" and set(os.listdir(home)) <= _WRITTEN_BY_USER:
        restrict_access(home)


def make_private_folder(folder: Path) -> None:
    """Make a folder in the home, which is private even if the home is not."""
    make_home(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    restrict_access(folder)


def restrict_access(path: Path) -> None:
    """On Windows, leave a file or a folder to this user, the system and its administrators."""
    if sys.platform == "win32":
        import win32api
        import win32security as security

        what, kind = security.DACL_SECURITY_INFORMATION, security.SE_FILE_OBJECT
        # FAT and some shares have no access lists.
        with contextlib.suppress(security.error):
            control, _ = security.GetNamedSecurityInfo(
                str(path), kind, what
            ).GetSecurityDescriptorControl()
            if control & security.SE_DACL_PROTECTED:
                return  # Setting a folder's list again would visit every file in it.
            token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
            user, _ = security.GetTokenInformation(token, security.TokenUser)
            passed_on = "OICI" if path.is_dir() else ""
            rules = "".join(
                f"(A;{passed_on};FA;;;{who})"
                for who in (security.ConvertSidToStringSid(user), "SY", "BA")
            )
            private = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
                f"D:P{rules}", security.SDDL_REVISION_1
            )
            allowed = private.GetSecurityDescriptorDacl()
            alone = what | security.PROTECTED_DACL_SECURITY_INFORMATION
            security.SetNamedSecurityInfo(str(path), kind, alone, None, None, allowed, None)
            # That reached what a folder holds too, but under Wine it adds the parent's rules.
            security.SetFileSecurity(str(path), what, private)
