"""Right solutions in other styles than the references', as source text that students might type."""

LOOPS = {
    "mahalanobis": """
def mahalanobis(X, Z, L):
    M = L.T @ L
    return [[max((x - z) @ M @ (x - z), 0) ** 0.5 for z in Z] for x in X]
""",
    "psd": """
def project_psd(A):
    A += A.T.copy()
    A /= 2
    values, vectors = np.linalg.eigh(A)
    A[:] = 0
    for value, q in zip(values, vectors.T):
        if value > 0:
            A += value * np.outer(q, q)
    return A
""",
    "lmnn": """
def lmnn_gradient(L, X, y, pairs, mu, margin):
    G = np.zeros(L.shape)
    for i, j in pairs:
        v = X[i] - X[j]
        G += (1 - mu) * 2 * np.outer(L @ v, v)
        for l in range(len(X)):
            u = X[i] - X[l]
            if y[l] != y[i] and margin + np.sum((L @ v) ** 2) - np.sum((L @ u) ** 2) >= 0:
                G += mu * 2 * (np.outer(L @ v, v) - np.outer(L @ u, u))
    return G
""",
    "itml": """
def itml_update(M, v, sign, slack, dual, gamma):
    d2 = float(v @ M @ v)
    alpha = min(dual, sign * gamma / (gamma + 1) * (1 / d2 - 1 / slack))
    v = v.reshape(-1, 1)
    M += sign * alpha / (1 - sign * alpha * d2) * M @ v @ v.T @ M
    return [M.tolist(), gamma * slack / (gamma + sign * alpha * slack), dual - alpha]
""",
    "frank-wolfe": """
def frank_wolfe_step(M, G, scale, k):
    lowest, e = np.inf, np.eye(len(M))
    for a in range(len(M)):
        for b in range(a + 1, len(M)):
            for sigma in (1, -1):
                B = scale * np.outer(e[a] + sigma * e[b], e[a] + sigma * e[b])
                if np.sum(B * G) <= lowest:
                    lowest, best = np.sum(B * G), B
    return M + 2 / (k + 2) * (best - M)
""",
    "infonce": """
def info_nce(Z, y, temperature):
    n, loss, G = len(Z), 0, np.zeros_like(Z)
    anchors = [i for i in range(n) if list(y).count(y[i]) > 1]
    for i in anchors:
        others = [a for a in range(n) if a != i]
        logits = Z[others] @ Z[i] / temperature
        log_Q = logits - np.logaddexp.reduce(logits)
        for a, log in zip(others, log_Q):
            wanted = (y[a] == y[i]) / (list(y).count(y[i]) - 1)
            loss -= wanted * log
            slope = (np.exp(log) - wanted) / temperature
            G[i] += slope * Z[a]
            G[a] += slope * Z[i]
    return loss / len(anchors), G / len(anchors)
""",
}
LOOPS = {task: f"import numpy as np\n{source}" for task, source in LOOPS.items()}
