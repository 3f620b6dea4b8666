"""Coresets by discrepancy and sensitivity: `compress`, `Sketch` and `max_discrepancy`."""

if __name__ != "halver.solvers":
    # Numba's cache records module names, so a second name for these files would poison it.
    raise ImportError("import this package as halver.solvers")

from .adversary import Adversary, Worst, max_discrepancy
from .chain import PRESETS, Chain
from .compactors.base import Compactor
from .compactors.discrepancy import Discrepancy
from .compactors.sensitivity import Sensitivity, Uniform
from .losses.base import Loss
from .losses.classifier import LinearClassifier
from .losses.covariance import Covariance
from .losses.gaussian import GaussianKernel
from .losses.hinge import Hinge
from .losses.kernel import Kernel, median_bandwidth
from .losses.kmeans import KMeans
from .losses.laplace import LaplaceKernel
from .losses.least_squares import LeastSquares
from .losses.logistic import Logistic
from .losses.sigmoid import Sigmoid
from .offline import Step, compress, halvings
from .parallel import threads
from .queries import Ball, PilotBall
from .rows import Coreset
from .signs.base import RandomSigns, SignSolver
from .signs.exhaustive import Exhaustive
from .signs.gram_schmidt import GramSchmidtWalk
from .signs.greedy import Greedy, PairedFlips, SelfBalancingWalk
from .signs.scalar import split_evenly
from .streaming.sketch import Sketch

__all__ = [
    "PRESETS",
    "Adversary",
    "Ball",
    "Chain",
    "Compactor",
    "Coreset",
    "Covariance",
    "Discrepancy",
    "Exhaustive",
    "GaussianKernel",
    "GramSchmidtWalk",
    "Greedy",
    "Hinge",
    "KMeans",
    "Kernel",
    "LaplaceKernel",
    "LeastSquares",
    "LinearClassifier",
    "Logistic",
    "Loss",
    "PairedFlips",
    "PilotBall",
    "RandomSigns",
    "SelfBalancingWalk",
    "Sensitivity",
    "Sigmoid",
    "SignSolver",
    "Sketch",
    "Step",
    "Uniform",
    "Worst",
    "compress",
    "halvings",
    "max_discrepancy",
    "median_bandwidth",
    "split_evenly",
    "threads",
]
