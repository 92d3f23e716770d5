"""Subgroups as features for scikit-learn. It registers nothing, so only its users import it."""

from patmine_sklearn.transformer import SubgroupFeatures

__all__ = ["SubgroupFeatures"]
