"""Install a package of conda-forge into a folder. Run it as a module, with FOLDER and PACKAGE."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def install_package(prefix: str, package: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_package(*sys.argv[1:]))
