"""L1, SSE, MSE and RMSE, for each of two output nodes and for both together."""

import numpy as np

from tlu.model.metrics import Errors

outputs = np.array([[0, 0.6], [1, -0.3], [1, 1.2], [0, 0]])
targets = np.array([[1, 1], [1, 0], [0, 0.5], [0, -0.2]])

print("          L1    SSE    MSE   RMSE")
for name, nodes in {"node 1": [0], "node 2": [1], "both": [0, 1]}.items():
    errors = Errors.between(outputs[:, nodes], targets[:, nodes])
    print(f"{name:6}", *(f"{error:6.3f}" for error in errors))
