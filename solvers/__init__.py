"""Coresets by discrepancy and sensitivity: `compress`, `Sketch` and `max_discrepancy`."""

if __name__ != "halver.solvers":
    # Numba's cache records module names, so a second name for these files would poison it.
    raise ImportError("import this package as halver.solvers")

from .adversary import Adversary, Worst, max_discrepancy
from .atomic import atomic_write
from .chain.method import PRESETS, Chain
from .compactors.base import Compactor
from .compactors.discrepancy import Discrepancy
from .compactors.effort import EFFORTS
from .compactors.sensitivity import Sensitivity, Uniform
from .data.checks import MAX_COLUMNS, MAX_VALUE, as_numbers
from .data.encoding import Encoding, is_worth_sparse
from .data.rows import Coreset
from .learner.loss import Learner
from .losses.base import Loss
from .losses.covariance import Covariance
from .losses.kernels.base import Kernel, median_bandwidth
from .losses.kernels.gaussian import GaussianKernel
from .losses.kernels.laplace import LaplaceKernel
from .losses.kmeans import KMeans
from .losses.linear.base import LinearModel
from .losses.linear.classifier import LinearClassifier
from .losses.linear.gamma import Gamma
from .losses.linear.hinge import Hinge
from .losses.linear.huber import Huber
from .losses.linear.least_squares import LeastSquares
from .losses.linear.logistic import Logistic
from .losses.linear.poisson import Poisson
from .losses.linear.quantile import Quantile
from .losses.linear.sigmoid import Sigmoid
from .losses.linear.tweedie import Tweedie
from .numerics.parallel import threads
from .offline import Step, compress, halvings
from .queries import Ball, PilotBall
from .signs.base import RandomSigns, SignSolver
from .signs.exhaustive import Exhaustive
from .signs.gram_schmidt import GramSchmidtWalk
from .signs.greedy import Greedy, PairedFlips, SelfBalancingWalk
from .signs.scalar import split_evenly
from .streaming.forms import FORMS
from .streaming.sketch import Sketch
from .training import fit, settled

__all__ = [
    "EFFORTS",
    "FORMS",
    "MAX_COLUMNS",
    "MAX_VALUE",
    "PRESETS",
    "Adversary",
    "Ball",
    "Chain",
    "Compactor",
    "Coreset",
    "Covariance",
    "Discrepancy",
    "Encoding",
    "Exhaustive",
    "Gamma",
    "GaussianKernel",
    "GramSchmidtWalk",
    "Greedy",
    "Hinge",
    "Huber",
    "KMeans",
    "Kernel",
    "LaplaceKernel",
    "Learner",
    "LeastSquares",
    "LinearClassifier",
    "LinearModel",
    "Logistic",
    "Loss",
    "PairedFlips",
    "PilotBall",
    "Poisson",
    "Quantile",
    "RandomSigns",
    "SelfBalancingWalk",
    "Sensitivity",
    "Sigmoid",
    "SignSolver",
    "Sketch",
    "Step",
    "Tweedie",
    "Uniform",
    "Worst",
    "as_numbers",
    "atomic_write",
    "compress",
    "fit",
    "halvings",
    "is_worth_sparse",
    "max_discrepancy",
    "median_bandwidth",
    "settled",
    "split_evenly",
    "threads",
]
