from ._applicable import applicable as applicable
from ._bound import Bound as Bound
from ._bound import HypothesisError as HypothesisError
from ._bounded_differences import bounded_differences as bounded_differences
from ._case import Case as Case
from ._certificate.formula import Certificate as Certificate
from ._certificate.formula import certificate as certificate
from ._certificate.planning import (
    largest_inverse_temperature as largest_inverse_temperature,
)
from ._certificate.planning import least_sample_size as least_sample_size
from ._erm import erm as erm
from ._erm import leave_one_out as leave_one_out
from ._gibbs import gibbs as gibbs
from ._heat import heat as heat
from ._high_probability import high_probability as high_probability
from ._holdout import holdout as holdout
from ._noisy_gradient import noise_for_stability as noise_for_stability
from ._noisy_gradient import noisy_gradient as noisy_gradient
from ._rademacher import rademacher as rademacher
from ._sgd import sgd as sgd
from ._sgd import sgd_excess as sgd_excess
from ._sgd_nonconvex import sgd_nonconvex as sgd_nonconvex
from ._sgld_dissipative import sgld_dissipative as sgld_dissipative
from ._sgld_lipschitz import sgld_lipschitz as sgld_lipschitz
from ._ula import ula as ula
from .theorem import Theorem as Theorem
