"""Describes a catalogue's counter as a Profile holds it."""

from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._profile import Agent, Counter


def describe_counter(
    catalogue: Catalogue, name: str, agent: Agent, values: Values, fidelity: str | None
) -> Counter:
    """A name's Counter on one agent. `values` gives only the dimensions, and may have no rows."""
    definition = catalogue.describe(name)
    return Counter(
        name=name,
        agent_id=agent.agent_id,
        description=definition.description,
        unit=definition.unit,
        block=definition.block,
        expression=definition.expression,
        dimensions=dict(zip(values.dimensions, values.data.shape[1:], strict=True)),
        fidelity=fidelity,
    )
