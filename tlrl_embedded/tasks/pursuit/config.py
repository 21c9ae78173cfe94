"""A run of pursuit, which a team plays, and whose rules replace only the team's lower layer."""

from contextlib import AbstractContextManager, nullcontext

from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.methods import Method, Trainable
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.rules.distilling import Progress
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.tasks.config import Config, Episodes
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.layers import TUNING
from tlrl_embedded.tasks.pursuit.methods import TeamMethod
from tlrl_embedded.tasks.pursuit.rules import distil_walking, walking_agreement, walking_by
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings
from tlrl_embedded.tasks.pursuit.team import Team


class PursuitConfig(Config):
    table = "pursuit"
    default_episodes = Episodes(few=2000, many=20_000, evaluation=1000)
    kept_settings = ("size", "hunters", "targets")
    methods = tuple(TUNING)
    hierarchical = True

    pursuit: PursuitSettings = PursuitSettings()

    def method_named(self, name: str) -> Method:
        return TeamMethod(name, self.pursuit)

    def open(
        self, predictor: Predictor | None, options: RunOptions = USUAL
    ) -> AbstractContextManager[Environment]:
        return nullcontext(PursuitEnvironment(self.pursuit))

    def distil(
        self, environment: Environment, player: Player, most_rules: int, progress: Progress
    ) -> tuple[RuleList, float]:
        assert isinstance(player, Team)
        rules = distil_walking(player, environment, self.seed, most_rules, self.default_episodes.evaluation)
        return rules, walking_agreement(rules, player, environment, self.seed, self.episodes)

    def obey(self, rules: RuleList, learner: Trainable | None) -> Player:
        assert isinstance(learner, Team)
        return walking_by(rules, learner)
