# Argo CD makes an earlier wave first and deletes it last, so the nodes outlast the workloads.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: shop
  annotations: { argocd.argoproj.io/sync-wave: "-1" }
spec:
  role: demo-nodes
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags: { karpenter.sh/discovery: demo }
  securityGroupSelectorTerms:
    - tags: { karpenter.sh/discovery: demo }
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: shop
  annotations: { argocd.argoproj.io/sync-wave: "-1" }
spec:
  limits: { cpu: 8 }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: shop }
      terminationGracePeriod: 5m # so that no disruption budget can hold a node for ever
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
