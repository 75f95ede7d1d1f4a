"""A file system that, like a Mac's, keeps a name's spelling but ignores its case and its Unicode form.

Usage: folding_fs.py BACKING MOUNTPOINT. It prints "ready", and unmounts when its input ends.
"""

import errno
import os
import subprocess
import sys
import threading
import unicodedata

from fusepy import FUSE, Operations

STAT = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")


def fold(name):
    return unicodedata.normalize("NFD", name).casefold()


class Folding(Operations):
    use_ns = True

    def __init__(self, backing):
        self.backing = backing

    def real(self, path):
        place = self.backing
        for name in filter(None, path.split("/")):
            if not os.path.lexists(os.path.join(place, name)):
                name = next((other for other in os.listdir(place) if fold(other) == fold(name)), name)
            place = os.path.join(place, name)
        return place

    def init(self, path):
        print("ready", flush=True)

    def getattr(self, path, fh=None):
        about = os.fstat(fh) if fh else os.lstat(self.real(path))
        times = {f"st_{kind}time": getattr(about, f"st_{kind}time_ns") for kind in "amc"}
        return {**times, **{field: getattr(about, field) for field in STAT}}

    def readdir(self, path, fh):
        with os.scandir(self.real(path)) as entries:
            return [".", ".."] + [(entry.name, {"st_ino": entry.inode()}, 0) for entry in entries]

    def rename(self, old, new):
        source, target = self.real(old), self.real(new)
        os.rename(source, target)
        os.rename(target, os.path.join(os.path.dirname(target), os.path.basename(new)))

    def open(self, path, flags):
        return os.open(self.real(path), flags)

    def create(self, path, mode, fi=None):
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def truncate(self, path, length, fh=None):
        os.truncate(fh or self.real(path), length)

    def release(self, path, fh):
        os.close(fh)

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def link(self, new, old):
        os.link(self.real(old), self.real(new), follow_symlinks=False)

    def symlink(self, path, target):
        os.symlink(target, self.real(path))

    def readlink(self, path):
        return os.readlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def chown(self, path, uid, gid):
        os.lchown(self.real(path), uid, gid)

    def utimens(self, path, times=None):
        os.utime(self.real(path), follow_symlinks=False, **({"ns": times} if times else {}))

    def listxattr(self, path):
        raise OSError(errno.ENOTSUP, "no extended attributes")


def unmount_at_end_of_input(mountpoint):
    sys.stdin.read()
    subprocess.run(["fusermount", "-uz", mountpoint], check=False)
    os._exit(0)


if __name__ == "__main__":
    backing, mountpoint = sys.argv[1:]
    threading.Thread(target=unmount_at_end_of_input, args=[mountpoint], daemon=True).start()
    # The kernel must cache nothing, as it takes two spellings for two files.
    uncached = {"attr_timeout": 0, "entry_timeout": 0, "negative_timeout": 0}
    FUSE(Folding(backing), mountpoint, foreground=True, nothreads=True, use_ino=True, hard_remove=True, **uncached)
