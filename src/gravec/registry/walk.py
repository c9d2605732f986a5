"""Methods that feed walks or sampled pairs to the skip-gram trainer."""

from gravec.registry.record import Method

METHODS: list[Method] = []
