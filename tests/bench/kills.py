"""Kill batches at random moments: into an empty folder, over older outputs, and in place.

After each kill every file, loaded with its external data, must be the old one or the new one. After --resume the
folder must hold the bytes of a run that was never killed, and nothing else. Exit status: 1 if not.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "batch"))
from zoo import KillCampaign


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--files", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        midway = KillCampaign(options.regraft.resolve(), Path(folder), options.files).kill_at_random(options.kills)
    print(
        f"at least {options.kills} kills, {midway} with the work partly done: nothing partial, mismatched or left over"
    )


if __name__ == "__main__":
    main()
