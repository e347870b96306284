"""turnkeep's public Python API: synthetic turns on the real rules, with no disk, process or wait.

    simulation = Simulation(GOAL, checks={"pytest": lambda files: "app.py" in files})
    assert simulation.run(lambda call: call.files.update({"app.py": "..."})) == 0
    assert simulation.status()["budget"]["turns"]["spent"] == 1

These three names are kept from release to release. No other module's are.
"""

from turnkeep.adapters.fakes.host import Call
from turnkeep.core.base.problem import Problem
from turnkeep.testing.simulation import Simulation

__all__ = ["Call", "Problem", "Simulation"]
