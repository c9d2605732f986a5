"""How good vectors are: splits, metrics and baselines. Takes estimators, never their names."""
