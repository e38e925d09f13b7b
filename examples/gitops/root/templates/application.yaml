apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  finalizers: [resources-finalizer.argocd.argoproj.io] # without it, a deletion does not cascade
spec:
  project: default
  source:
    repoURL: "{{ .Values.gitUrl }}"
    path: apps
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: { prune: true }
