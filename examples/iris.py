"""Three kinds of iris, both ways. Only setosa is separable from the rest, so pairs do better."""

from sklearn.datasets import load_iris

from tlu import TLUClassifier

x, y = load_iris(return_X_y=True)

for multiclass in ("ovr", "ovo"):
    units = TLUClassifier(multiclass=multiclass).fit(x, y)
    print(f"{multiclass}: accuracy {units.score(x, y):.1%} after {units.n_iter_} epochs")
