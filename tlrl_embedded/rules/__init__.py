"""C4.5, and policies as if-then rules."""

from tlrl_embedded.rules.c45 import C45
from tlrl_embedded.rules.rule_set import Condition, Rule, RuleSet

__all__ = ["C45", "Condition", "Rule", "RuleSet"]
