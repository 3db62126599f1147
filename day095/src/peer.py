from torch import Tensor
from torch.nn import functional

# In fp32 the fused attention gives a head one block, so on a longer cache two plain products are faster.
LONGEST_FOR_FUSED = 256


def peer(qkv: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    query, key, value = qkv.unbind(1)
    keys[:, :, -1:] = key
    values[:, :, -1:] = value
    if keys.shape[2] <= LONGEST_FOR_FUSED:
        return functional.scaled_dot_product_attention(query, keys, values)
    return (query / query.shape[3] ** 0.5 @ keys.mT).softmax(3) @ values
