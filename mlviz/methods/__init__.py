"""The catalogue. A method's import below is all that lists it, in this order within its family."""
# ruff: noqa: F401, I001

from mlviz.methods.about import Family
from mlviz.methods.base import Learner
from mlviz.methods.kernel import ABOUT as KERNEL_TRICK
from mlviz.methods.own_file import own_methods

from mlviz.methods.lmnn import LMNN
from mlviz.methods.mmc import MMC
from mlviz.methods.itml import ITML
from mlviz.methods.nca import NCA
from mlviz.methods.mcml import MCML
from mlviz.methods.schultz_joachims import SchultzJoachims
from mlviz.methods.scml import SCML
from mlviz.methods.eps_svm import EpsilonSVM
from mlviz.methods.sgd import SGD
from mlviz.methods.hinge import Hinge
from mlviz.methods.path import PenaltyPath
from mlviz.methods.trace_ball import TraceFW
from mlviz.methods.contrastive import Contrastive
from mlviz.methods.oasis import OASIS
from mlviz.methods.sllc import SLLC
from mlviz.methods.riemannian import Riemannian
from mlviz.methods.hdsl import HDSL
from mlviz.methods.diagonal import Diag
from mlviz.methods.gb_lmnn import GBLMNN
from mlviz.methods.siamese import Siamese
from mlviz.methods.mm_lmnn import MMLMNN
from mlviz.methods.plml import PLML
from mlviz.methods.isd import ISD
from mlviz.methods.mlr import MLR
from mlviz.methods.mt_lmnn import MTLMNN
from mlviz.methods.tml import TML
from mlviz.methods.laplacian import Laplacian
from mlviz.methods.arc_t import ARCt
from mlviz.methods.daml import DAML
from mlviz.methods.fixed import Euclidean, Whitening, HandSet

_IMPORTED = [item for item in globals().values() if isinstance(item, type) and item is not Learner]
METHODS: dict[str, type[Learner]] = {
    method.about.id: method
    for family in Family
    for method in _IMPORTED
    if issubclass(method, Learner) and method.about.family is family
}
METHODS |= {method.about.id: method for method in own_methods([*METHODS, KERNEL_TRICK.id])}
