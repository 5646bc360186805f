"""Small random ONNX models, dense in what the rules touch, and a judge of what regraft makes of them."""
