"""Small random ONNX models, dense in what the rules touch, and an oracle for what regraft makes of them."""
