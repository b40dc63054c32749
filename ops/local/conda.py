"""Install conda-forge's valkey-server into the folder given. Runs as a process of its own."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def install_valkey(prefix: str) -> None:
    wanted = ["valkey-server >=8"]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_valkey(sys.argv[1]))
