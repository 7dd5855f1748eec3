"""Embeds raw texts and images with an ONNX model. It needs the `embed` extra."""
