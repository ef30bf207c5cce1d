"""From scans and contours to radiomics features."""
