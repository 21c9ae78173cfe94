import json
import runpy
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("trace_episodes.py")
ROOT = Path(__file__).parents[2]
COMPARED_IN_THEIR_TASKS_TESTS = {"tlrl_embedded.tasks.capture.world", "tlrl_embedded.tasks.pursuit.world"}


def test_interpreted_and_compiled_episodes_agree_bit_for_bit():
    compiled = runpy.run_path(str(SCRIPT))["trace"]()
    interpreted = json.loads(subprocess.check_output([sys.executable, SCRIPT, "--interpreted"], timeout=120))

    typed = {name for name, file in interpreted["files"].items() if Path(file).with_suffix(".pxd").exists()}
    twins = (path.relative_to(ROOT) for path in ROOT.glob("tlrl_embedded/**/*.pxd"))
    assert typed | COMPARED_IN_THEIR_TASKS_TESTS == {
        ".".join(path.with_suffix("").parts) for path in twins if "_core" not in path.parts
    }
    assert all(file.endswith(".py") for name, file in interpreted["files"].items() if "._core" not in name)
    assert all(compiled["files"][name].endswith(".so") for name in typed)

    assert len(compiled["steps"]) > 200
    for step, (ours, theirs) in enumerate(zip(compiled["steps"], interpreted["steps"], strict=True)):
        assert ours == theirs, f"they part at step {step}"
    assert compiled["ticks"][-1]["seen"].keys() == {"agent", "cage"}
    assert compiled["ticks"] == interpreted["ticks"]
