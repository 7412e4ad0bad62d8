"""DeBERTa's attention for scoring. transformers' own takes most of the time of a long text.

The score of token i for token j has three terms: i's query with j's key, i's query with the key of
their distance, and j's key with the query of their distance. transformers projects the table of
distances again for every batch, and then looks up each pair of tokens in it. Here the table is
projected once, and the terms are read off diagonals.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention

from lexnb.models.fast.layers import CPU_SCORING_GROUP

TERMS = 3  # in a score, whose scale depends on their number
BLOCK = 64  # tokens. A block is multiplied only with the distances that its tokens have.


class RelativeAttention:
    """Stands in for one layer's attention, while its weights stay fixed.

    With `for_first_token`, it gives only what the first token of each row attends to.
    """

    def __init__(self, module: DisentangledSelfAttention, for_first_token: bool) -> None:
        self.module = module
        self.for_first_token = for_first_token
        self.scale = (TERMS * module.attention_head_size) ** -0.5
        self.of_distances: tuple[Tensor, Tensor] | None = None

    def __call__(
        self,
        x: Tensor,
        allowed: Tensor,
        *_unused: object,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        **_others: object,
    ) -> tuple[Tensor, None]:
        module = self.module
        asking = x[:, :1] if self.for_first_token else x
        q = self._by_head(module.query_proj(asking) * self.scale)
        k = self._by_head(module.key_proj(x))
        v = self._by_head(module.value_proj(x))
        distance_queries, distance_keys = self._projected(rel_embeddings)

        # The table's row for each distance i - j, from the most negative to the most positive.
        # The first row of `relative_pos` has the negative distances, and its first column the rest.
        buckets = torch.cat([relative_pos[0, 0].flip(0), relative_pos[0, 1:, 0]])
        rising = (buckets + module.pos_ebd_size).clamp(0, 2 * module.pos_ebd_size - 1)

        keys_by_offset = distance_keys[:, rising.flip(0)]
        queries_by_offset = distance_queries[:, rising]
        # `allowed` says which token may see which. Only padding may not see itself.
        is_token = allowed[:, 0].diagonal(dim1=1, dim2=2) != 0
        mask = is_token[:, None].to(q.dtype).log()  # 0, or minus infinity

        rows, length = is_token.shape
        at_once = max(1, CPU_SCORING_GROUP // length) if x.device.type == "cpu" else rows
        mixed = []
        for start in range(0, rows, at_once):
            group = slice(start, start + at_once)
            scores = q[:, group] @ k[:, group].mT
            for block, term in _by_offset(q[:, group], keys_by_offset, others=length):
                scores[:, :, block] += term
            for block, term in _by_offset(k[:, group], queries_by_offset, others=q.shape[2]):
                scores[:, :, :, block] += term.mT.contiguous()
            scores += mask[group]
            mixed.append((scores.softmax(-1) @ v[:, group]).movedim(0, -2))
        return torch.cat(mixed).flatten(-2), None

    def _by_head(self, x: Tensor) -> Tensor:
        """From [..., width] to [heads, ..., a head's width]."""
        return x.unflatten(-1, (self.module.num_attention_heads, -1)).movedim(-2, 0).contiguous()

    def _projected(self, table: Tensor) -> tuple[Tensor, Tensor]:
        """The queries and the keys of all distances."""
        if self.of_distances is None:
            module = self.module
            to_query = module.query_proj if module.share_att_key else module.pos_query_proj
            to_key = module.key_proj if module.share_att_key else module.pos_key_proj
            queries, keys = to_query(table) * self.scale, to_key(table)
            self.of_distances = self._by_head(queries), self._by_head(keys)
        return self.of_distances


def _by_offset(states: Tensor, table: Tensor, others: int) -> Iterator[tuple[slice, Tensor]]:
    """At [head, row, a, b], the product of token a's state with the table's entry for b - a.

    It comes for one block of tokens a at a time, and for the first `others` tokens b. `table` is
    [heads, offsets, a head's width], and its middle entry is for an offset of 0.
    """
    heads, rows, length, _ = states.shape
    middle = table.shape[1] // 2
    for start in range(0, length, BLOCK):
        size = min(BLOCK, length - start)
        block = slice(start, start + size)
        entries = table[:, middle - block.stop + 1 : middle - start + others]
        products = (states[:, :, block].flatten(1, 2) @ entries.mT).unflatten(1, (rows, size))
        head_step, row_step, token_step, _ = products.stride()
        # Each token's line of products starts one entry earlier than the line of the token before.
        steps = (head_step, row_step, token_step - 1, 1)
        yield block, products.as_strided((heads, rows, size, others), steps, size - 1)
