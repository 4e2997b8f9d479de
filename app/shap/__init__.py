"""The SHAP page."""
