"""Methods that feed walks or sampled pairs to the skip-gram trainer."""
