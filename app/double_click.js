// The second click of a double click would act on a page that has changed under the pointer.
window.whyrecOneClick ??= (event) => {
  if (event.detail > 1 && event.target.closest("[data-testid=stBaseButton-primary]")) event.stopPropagation();
};
document.addEventListener("click", window.whyrecOneClick, true);
