"""What a transformers model that sees pictures is given: its processor's tokens and pixels."""

import io
from typing import Any

from PIL import Image
from transformers import AutoProcessor
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from casebook.prompts import Prompt


def sees_pictures(config: Any) -> bool:
    return config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES and not config.is_encoder_decoder


class VisionEncoder:
    def __init__(self, source: str) -> None:
        self._processor = AutoProcessor.from_pretrained(source, trust_remote_code=False)

    def encode(self, prompt: Prompt) -> tuple[list[int], dict[str, Any]]:
        """The tokens, and whatever else the model's `generate` needs for the pictures."""
        media = [each for message in prompt.messages for each in message.media]
        if any(not each.media_type.startswith("image/") for each in media):
            raise ValueError("it cannot read a PDF. Attach the pages as pictures, or the text as a file.")
        messages = [
            {
                "role": message.role,
                "content": [
                    *[{"type": "image"}] * len(message.media),
                    {"type": "text", "text": message.content},
                ],
            }
            for message in prompt.messages
        ]
        text = self._processor.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        pictures = [_on_white(each.data) for each in media]
        inputs = dict(
            self._processor(
                text=[text],
                images=[pictures] if pictures else None,
                add_special_tokens=False,
                return_tensors="pt",
            )
        )
        inputs.pop("attention_mask", None)
        return inputs.pop("input_ids")[0].tolist(), inputs if pictures else {}


def _on_white(data: bytes) -> Image.Image:
    with Image.open(io.BytesIO(data)) as image:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert(
            "RGB"
        )
