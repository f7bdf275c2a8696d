"""python3 -m synth FOLDER writes the demo fleet, and says what was planted in it."""

import sys
from pathlib import Path

from synth import write_demo

fleet = write_demo(Path(sys.argv[1]))
print(f"A SYNTHETIC fleet of {len(fleet.nodes)} nodes is in {fleet.root}. Planted in it:")
for fault in fleet.planted:
    print(f"  - {fault}")
